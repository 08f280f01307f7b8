//! Neural networks from ONNX files on SCAMP-5.
