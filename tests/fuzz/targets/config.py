from cases import TESTS

MANUAL = (TESTS.parent / "docs" / "config.md").read_text().split("```")[1].removeprefix("cntk")
TINY = "Folder = out; Epochs = $Given$\n" + (TESTS / "e2e" / "formats" / "tiny.cntk").read_text()
RECURRENT = """include=common.cntk
command = train:cv:write
train = {
  SimpleNetworkBuilder = [ rnnType = LSTM; layerSizes = (6:4*2:3); recurrentLayer = 1:2
    trainingCriterion = CrossEntropyWithSoftmax; evalCriterion = ErrorPrediction ]
  SGD = [ maxEpochs = 3; minibatchSize = 20*2:40; learningRatesPerSample = 0.5:0.1
    AutoAdjust = [ autoAdjustLR = AdjustAfterEpoch ]
    ParallelTrain = [ parallelizationMethod = BlockMomentumSGD
      BlockMomentumSGD = [ blockSizePerWorker = 100 ] ] ]
}
cv = [ action = cv; crossValidationInterval = 0:1:3 ]
write = [ action = write; outputPath = "out dir/z"  # a comment
  format = [ type = category; precisionFormat = ".3"; sampleSeparator = "\\n" ] ]
"""
COMMON = """modelPath = 'm'; precision = double; seed = 3
reader = [ frameMode = false; randomize = true; deserializers = (
  [ type = HTKFeatureDeserializer; module = HTKDeserializers
    input = [ features = [ dim = 2; contextWindow = 1:1; scpFile = a.scp ] ] ]:
  [ type = HTKMLFDeserializer; module = HTKDeserializers
    input = [ labels = [ dim = 3; mlfFile = a.mlf; labelMappingFile = states ] ] ] ) ]
"""

ACCEPTED = [
    {"a.cntk": MANUAL},
    {"a.cntk": TINY, "parallel": ""},
    {"a.cntk": TINY.replace("\n", "\r\n").encode("utf-16")},
    {"a.cntk": RECURRENT, "common.cntk": COMMON, "parallel": ""},
]
