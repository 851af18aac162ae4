NETWORK = """load = macros
run = net
macros = [
    Affine(in, rows) {
        W = Parameter(rows, 0, init=uniform); B = Parameter(rows, init="fixedValue", value=-1.0)
        P = Plus(Times(w, in), b)  # a comment
    }
    Cell(in, n=2) = [ a = Affine(RowStack(in, Delay(n, h, delayTime=1)), n); h = Tanh(a) ]
    Gate(a) = ElementTimes(a, Sigmoid(a))
]
net = [
    x = Input(4, tag=feature); y = Input($Given$)
    L1 = Cell(PerDimMeanVarNormalization(x, Mean(x), InvStdDev(x)))
    ce = CrossEntropyWithSoftmax(y, Gate(L1.a.P), tag=Criteria)
    z = Minus(L1, Log(Mean(y)))
    OutputNodes = (z, L1); EvalNodes = ce:ce
]
"""

ACCEPTED = [{"a.ndl": NETWORK}, {"a.ndl": NETWORK.replace("\n", "\r\n").encode("utf-16")}]
REFUSED = [
    ("nest more than 200 deep", {"a.ndl": "a = " + "F(" * 1000}),
    ("does a recursion run away?", {"a.ndl": "F(x) = F(x)\na = F(1)"}),
]
