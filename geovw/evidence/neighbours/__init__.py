"""Evidence from the training documents that share a text's words."""
