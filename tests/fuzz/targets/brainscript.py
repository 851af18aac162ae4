LAYERS = """x = Input {6} ; w = Input {3, dynamicAxis = 'text'}
m = Sequential (MeanVarNorm : TDNNLayer {4, 3, stride = $Given$, activation = ReLU} :
  LayerStack {2, i => ResidualLayer {RecurrentLSTMLayer {2, cellShape = 3, bidirectional = true}}} :
  BatchNormalizationLayer {} : AddPositions : AttentionLayer {4, heads = 2} >> Dropout)
z = m (x) ; d = (DelayLayer {} >> EmbeddingLayer {3} >> RecurrentGRULayer {3}) (w)
loss = Total (CTCLoss (w, z) : 0.5 * CrossEntropyWithSoftmax (w, d))
criterionNodes = (loss) ; evaluationNodes = CTCError (w, z) ; outputNodes = [| z ; d |]
"""
BY_HAND = """include "b.bs"  // a comment
x = Input ((2 : 3), tag = 'feature') /* another */
v = RowSlice (1, 4, FlattenDimensions (Transpose (x), 1, 2))
h[i:1..n] = Cell (if i == 1 then MeanVarNorm (v) else h[i - 1], size = i % 2 + 2).h
y = Splice (array[1..n] (k => h[k])) + Op ('window', h[1], count = 1).dim ** 2
e = SumElements (-y .* Hardmax (y) / 3, tag = "crit" + 'erion')
"""
CELL = """n = 2
Cell (x, size = 1) = new ComputationNetwork [ W = ParameterTensor {size : Inferred, init = 'xavier'}
  h = Tanh (W * x + BS.Parameters.WeightParam (size, 0) * PastValue (0, h, timeStep = 2)) ]
"""
IMAGES = """x = Input {4 : 4 : 2} ; e = ReduceMax (MaxPoolingLayer {(2:2)} (
  ConvolutionalLayer {2, (3:3), pad = true} (x)), tag = 'criterion')
"""

ACCEPTED = [{"a.bs": LAYERS}, {"a.bs": BY_HAND, "b.bs": CELL}, {"a.bs": IMAGES}]
REFUSED = [
    ("nest more than 200 deep", {"a.bs": "a = " + "(" * 1000}),
    ("nests too deep", {"a.bs": "a = 1" + "+1" * 5000}),
    ("does a recursion run away?", {"a.bs": "F (x) = F (x) ; a = F (1)"}),
    ("nests too deep", {"a.bs": "F (x) = Op ('relu', F (x)) ; a = F (1)"}),
    ("in terms of itself", {"a.bs": "a = b ; b = a"}),
]
