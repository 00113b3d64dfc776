"""The network: in torch for learning, and as an ONNX graph for fast evaluation without torch."""
