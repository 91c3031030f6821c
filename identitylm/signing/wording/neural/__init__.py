"""The models that read and reword a text. These are the only files here that import torch."""
