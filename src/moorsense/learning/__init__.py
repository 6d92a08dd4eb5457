"""Training with PyTorch, running with ONNX Runtime, and the model file between them."""
