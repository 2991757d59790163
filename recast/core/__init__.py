"""Records, sentences, examples, errors, configs and identities. Nothing here opens a file or loads a heavy library."""
