tutti_add_proto(onnx.proto)
