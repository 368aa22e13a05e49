-- Writes layers.t7 in Torch7 with nn and nngraph: small models, and what each gave.
require 'nngraph'
torch.setdefaulttensortype('torch.FloatTensor')
torch.manualSeed(1)
local R, cases = torch.randn, {}
local function P(...) return torch.rand(...):add(0.2) end
local function within(container, ...)
  for _, each in ipairs{...} do container:add(each) end
  return container
end
local function S(...) return within(nn.Sequential(), ...) end
local function map(f, value)
  if torch.isTensor(value) then return f(value) end
  local mapped = {}
  for at, each in ipairs(value) do mapped[at] = map(f, each) end
  return mapped
end
local function copy(value) return map(function(t) return t:clone() end, value) end

-- The options are `eval`, `forward_only`, and `age`, which makes a layer look as in older files.
local function case(name, net, input, options)
  options = options or {}
  if options.eval then net:evaluate() end
  local saved = net:clone()
  if options.age then options.age(saved) end
  local given = copy(input)
  local record = {net = saved, input = input, output = copy(net:forward(given))}
  if not options.forward_only then
    record.gradOutput = map(function(t) return R(t:size()) end, record.output)
    net:zeroGradParameters()
    record.gradInput = copy(net:backward(given, copy(record.gradOutput)))
    record.gradParameters = copy(select(2, net:parameters()) or {})
  end
  saved:apply(function(layer)  -- only to keep the file small
    layer.gradWeight, layer.gradBias, layer.output, layer.gradInput, layer._type = nil
  end)
  assert(not cases[name], name)
  cases[name] = record
end
local FORWARD = {forward_only = true}
local function each(layers, input, options)
  for _, layer in ipairs(layers) do
    local name, count = torch.type(layer):sub(4), 1
    while cases[name .. '_' .. count] do count = count + 1 end
    case(name .. '_' .. count, layer, input, options)
  end
end

each({nn.Abs(), nn.Exp(), nn.Square(), nn.AddConstant(2), nn.MulConstant(3, true), nn.ReLU(true),
  nn.ReLU6(), nn.Threshold(0.3, -2), nn.HardTanh(-0.5, 0.2), nn.Clamp(0, 1), nn.LeakyReLU(0.2),
  nn.PReLU(), nn.PReLU(4), nn.ELU(0.7), nn.Sigmoid(), nn.LogSigmoid(), nn.Tanh(), nn.TanhShrink(),
  nn.HardShrink(0.4), nn.SoftShrink(0.4), nn.SoftPlus(2), nn.SoftSign(), nn.GatedLinearUnit(),
  nn.CReLU(1), nn.SoftMax(), nn.SoftMin(), nn.LogSoftMax(), nn.GradientReversal(2), nn.Identity(),
  nn.L1Penalty(0.3, true), nn.Add(4), nn.Add(1, true), nn.Mul(), nn.CMul(4), nn.CAdd(2, 1),
  nn.Linear(4, 3), nn.Linear(4, 3, false), nn.Cosine(4, 3), nn.Euclidean(4, 3),
  nn.WeightedEuclidean(4, 3), nn.BatchNormalization(4), nn.Normalize(2), nn.Normalize(1.5),
  nn.Normalize(math.huge), nn.Maxout(4, 2, 3), nn.LayerNormalization(4), nn.Contiguous(), nn.Copy(),
  nn.Constant(R(3), 1), nn.SplitTable(1, 1), nn.Replicate(2, 1, 1)}, R(2, 4))
each({nn.Log(), nn.Sqrt(), nn.Power(1.5), nn.Linear(4, 2), nn.Sum(), nn.Max(), nn.Normalize(2),
  nn.SoftMax(), nn.PReLU(4), nn.Reshape(2, 2), nn.View(2, 2), nn.Replicate(3, 2)}, P(4))
each({nn.Dropout(0.3), nn.Dropout(0.3, true), nn.SpatialDropout(0.3), nn.RReLU(), nn.WhiteNoise(1),
  nn.VolumetricDropout(0.3)}, R(1, 2, 2, 2), {eval = true, forward_only = true})
each({nn.View(12), nn.View(-1):setNumInputDims(2), nn.View(2, -1), nn.View(4):setNumInputDims(1),
  nn.Reshape(12), nn.Reshape(24, false), nn.Collapse(2), nn.Unsqueeze(1, 2), nn.Unsqueeze(4),
  nn.Transpose({1, 2}, {2, 3}), nn.Transpose({1, 2}):setNumInputDims(2), nn.Narrow(2, 2, 2),
  nn.Narrow(-1, 2, -2), nn.Select(2, 3), nn.Select(-1, -2), nn.Padding(1, 2, 2, 7),
  nn.Padding(2, -1, 3, 1, 2), nn.Padding(3, 1, nil, 1, 2), nn.Sum(2), nn.Sum(1, 2, true, false),
  nn.Mean(-1), nn.Max(1, 2), nn.Min(3), nn.SplitTable(-1), nn.Bottle(nn.Linear(4, 2)), nn.SoftMax(),
  nn.TemporalConvolution(4, 2, 2), nn.TemporalMaxPooling(2, 1), nn.CMul(1, 3, 1), nn.PReLU(3),
  within(nn.Parallel(1, 2), nn.Linear(4, 2), nn.Tanh())}, R(2, 3, 4))
each({nn.Squeeze(), nn.Squeeze(nil, 2), nn.Squeeze(1, 2), nn.View(3), nn.View(3):setNumInputDims(2),
  nn.Reshape(3)}, R(1, 1, 3))
each({nn.TemporalSubSampling(2, 2, 2), nn.TemporalConvolution(2, 3, 3, 2)}, R(5, 2))

local function image_layers()
  local pooling = nn.SpatialMaxPooling(2, 2)
  return {nn.SpatialConvolution(2, 2, 3, 2, 2, 1, 1, 0), nn.SpatialConvolutionMM(2, 1, 2, 3),
    nn.SpatialDilatedConvolution(2, 1, 2, 2, 1, 1, 0, 1, 2, 1), nn.SpatialSubSampling(2, 2, 3, 2, 1),
    nn.SpatialFullConvolution(2, 1, 3, 2, 2, 1, 1, 0, 1, 0):noBias(), nn.SpatialSoftMax(),
    nn.SpatialConvolutionLocal(2, 1, 5, 4, 3, 2, 2, 2), nn.SpatialMaxPooling(2, 3, 2, 2):ceil(),
    nn.SpatialDilatedMaxPooling(2, 2, 1, 1, 1, 0, 2, 1), nn.SpatialAdaptiveMaxPooling(3, 2),
    nn.SpatialAveragePooling(3, 2, 2, 2, 1, 1):ceil(), nn.SpatialAdaptiveAveragePooling(3, 2),
    nn.SpatialAveragePooling(3, 3, 2, 2, 1, 1):setCountExcludePad(), nn.SpatialCrossMapLRN(3, 2),
    nn.SpatialLPPooling(2, 2, 2, 2), S(pooling, nn.Tanh(), nn.SpatialMaxUnpooling(pooling)),
    nn.SpatialUpSamplingBilinear{owidth = 3, oheight = 5}, nn.SpatialZeroPadding(1, -1, 0, -2),
    nn.SpatialReflectionPadding(2, 0, 1, -1), nn.SpatialReplicationPadding(1, 0, 0, 1),
    nn.SpatialSubtractiveNormalization(2, P(3, 3)), nn.SpatialDivisiveNormalization(2, P(3)),
    nn.SpatialContrastiveNormalization(2, P(3))}
end
each(image_layers(), R(1, 2, 4, 5))
each(image_layers(), R(2, 4, 5), FORWARD)
each({nn.SpatialConvolutionMap(nn.tables.random(3, 2, 2), 2, 1), nn.SpatialUpSamplingNearest(2),
  nn.SpatialFullConvolutionMap(nn.tables.oneToOne(3), 1, 2), nn.SpatialCrossMapLRN(3, 2),
  nn.SpatialUpSamplingBilinear(2)}, R(3, 2, 2), FORWARD)
each({nn.PixelShuffle(2), nn.SpatialBatchNormalization(4), nn.SpatialLogSoftMax(),
  nn.SpatialBatchNormalization(4, 1e-3, 0.5, false), within(nn.Concat(2), nn.Tanh(), nn.Abs()),
  within(nn.DepthConcat(2), nn.Tanh(), nn.SpatialConvolution(4, 1, 2, 2))}, R(2, 4, 2, 3))
local pooling = nn.VolumetricMaxPooling(1, 2, 2)
each({nn.VolumetricConvolution(1, 2, 2, 3, 1, 1, 2, 1, 1, 0, 0),
  nn.VolumetricDilatedConvolution(1, 1, 1, 2, 2, 1, 1, 1, 0, 0, 0, 1, 3, 2),
  nn.VolumetricFullConvolution(1, 1, 1, 2, 1, 1, 2, 1, 0, 1, 0, 0, 1, 0),
  nn.VolumetricAveragePooling(2, 3, 1), S(pooling, nn.VolumetricMaxUnpooling(pooling)),
  nn.VolumetricReplicationPadding(1, 0, 0, 0, 0, 1)}, R(1, 1, 2, 3, 4))
each({nn.VolumetricBatchNormalization(2)}, R(2, 2, 1, 2, 2))

each({nn.CAddTable(true), nn.CSubTable(), nn.CMulTable(), nn.CDivTable(), nn.CMaxTable(),
  nn.CMinTable(), nn.JoinTable(1, 1), nn.JoinTable(1), nn.DotProduct(), nn.CosineDistance(),
  nn.PairwiseDistance(2), nn.MM(true), nn.MM(false, true), nn.Bilinear(3, 3, 2), nn.SelectTable(-1),
  nn.NarrowTable(2), within(nn.ParallelTable(), nn.Tanh(), nn.Linear(3, 1)),
  within(nn.ConcatTable(), nn.CAddTable(), nn.Identity())}, {P(2, 3), P(2, 3)})
each({nn.MapTable(nn.Linear(2, 1))}, {R(2), R(2)}, FORWARD)
each({nn.FlattenTable(), nn.ZipTable()}, {{R(1), R(2)}, {R(3), R(1)}})
each({nn.MV(true)}, {R(2, 3, 2), R(2, 3)})
each({nn.MixtureTable()}, {R(2, 2), {R(2, 3), R(2, 3)}})
each({nn.MixtureTable(2)}, {R(3), R(2, 3)})
each({nn.SpatialFullConvolution(1, 1, 3, 3, 2, 2)}, {R(1, 2, 2), R(1, 6, 5)}, FORWARD)
each({nn.Index(2)}, {R(2, 3), torch.LongTensor{3, 1}}, FORWARD)
each({nn.MaskedSelect()}, {R(3), torch.ByteTensor{1, 0, 1}}, FORWARD)
each({nn.LookupTable(4, 2, 2, 0.5), nn.OneHot(4)}, torch.Tensor{{1, 4}, {2, 2}}, FORWARD)

local norm = nn.SpatialBatchNormalization(2, 0.1)
norm:forward(R(2, 2, 2, 2))
case('running_std', norm, R(1, 2, 2, 2), {eval = true, forward_only = true, age = function(old)
  old.running_std, old.running_var = (old.running_var + old.eps):pow(-0.5), nil
end})
each({norm}, R(2, 2, 2), {eval = true, forward_only = true})
case('padding', nn.SpatialConvolutionMM(1, 1, 3, 3, 1, 1, 1), R(1, 3, 3), {age = function(old)
  old.padding, old.padW, old.padH = 1
end})
case('no_padding', nn.SpatialMaxPooling(2, 2), R(1, 3, 3), {age = function(old)
  old.padW, old.padH, old.ceil_mode = nil
end})

local x, state = nn.Identity()(), nn.Identity()()
local gate, update = nn.SplitTable(1, 1)(nn.Reshape(2, 3)(nn.Linear(2, 6)(x))):split(2)
local after = nn.CAddTable(){nn.CMulTable(){nn.Sigmoid()(gate), state}, nn.Tanh()(update)}
case('graph', nn.gModule({x, state}, {after, nn.Linear(3, 1)(after)}), {R(2, 2), R(2, 3)})
local encoded = nn.Linear(3, 3)()
local inner = nn.Linear(3, 2)(nn.LeakyReLU(0.2, true)(encoded))
case('overwritten_in_a_graph', nn.gModule({encoded}, {nn.JoinTable(2){inner, encoded}}), R(4, 3), FORWARD)
case('overwritten_shortcut', S(nn.Linear(3, 3), within(nn.ConcatTable(), nn.Identity(),
  S(nn.ReLU(true), nn.Linear(3, 3))), nn.CAddTable()), R(4, 3), FORWARD)
case('overwritten_unseen', S(nn.Linear(3, 3), nn.Tanh(), within(nn.ConcatTable(),
  S(nn.Linear(3, 3), nn.ReLU(true)), nn.Identity()), nn.CAddTable(true), nn.ReLU(true)), R(4, 3), FORWARD)
local twin = nn.Linear(2, 2)
case('shared', S(twin, nn.Tanh(), twin:clone('weight', 'bias', 'gradWeight', 'gradBias')), R(2, 2), FORWARD)

torch.save('layers.t7', cases)
