tutti_add_test(onnx)
