"""What several formats share. Every other module of `recast.formats` is one format."""
