"""Files and Hugging Face datasets, streamed as typed examples."""
