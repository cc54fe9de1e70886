package sdk

import "unsafe"

// A Tensor is a matrix of weights that stays in the host. A vector is one row.
// The zero Tensor stands for "no bias".
type Tensor struct {
	Rows, Columns int
	handle        int32
}

// OpenTensor finds a tensor in one of the model's safetensors files, and
// reports whether both exist.
func OpenTensor(file, name string) (Tensor, bool) {
	filePtr, fileSize := pass(file)
	namePtr, nameSize := pass(name)
	var shape [2]int32
	handle := hostTensor(filePtr, fileSize, namePtr, nameSize, unsafe.Pointer(&shape))
	return Tensor{int(shape[0]), int(shape[1]), handle}, handle != 0
}

// Stack joins the rows of tensors that have equally many columns, so that
// several linear layers on one input become one product.
func Stack(parts ...Tensor) Tensor {
	var stack Tensor
	handles := make([]int32, len(parts))
	for i, part := range parts {
		handles[i], stack.Rows, stack.Columns = part.handle, stack.Rows+part.Rows, part.Columns
	}
	stack.handle = hostTensorStack(address(handles), int32(len(handles)))
	return stack
}

// Then is what a kernel does with its result.
type Then int32

// The values of Then.
const (
	Store      Then = iota // dst = result
	Accumulate             // dst += result
	GELU                   // dst = GELU(result), for MatMul only
)

// Gather looks up a row of table for each of ids.
func Gather(dst []float32, ids []int32, table Tensor, then Then) {
	hostGather(address(dst), address(ids), rowsOf(len(ids), 1, len(dst), table.Columns), table.handle, int32(then))
}

// MatMul applies a linear layer, whose weight has a row for each output, to
// every row of x.
func MatMul(dst, x []float32, weight, bias Tensor, then Then) {
	hostMatMul(address(dst), address(x), rowsOf(len(x), weight.Columns, len(dst), weight.Rows), weight.handle, bias.handle, int32(then))
}

// MatMulInt8 is MatMul with x and the weights rounded to 8-bit integers, which is several
// times as fast.
func MatMulInt8(dst, x []float32, weight, bias Tensor, then Then) {
	hostMatMulInt8(address(dst), address(x), rowsOf(len(x), weight.Columns, len(dst), weight.Rows), weight.handle, bias.handle, int32(then))
}

// GatedGELU stores, for each row of x, the GELU of its first half times its second half,
// which has so many columns. It overwrites x. rough asks for MatMulInt8's faster GELU.
func GatedGELU(dst, x []float32, columns int, rough bool) {
	var flag int32
	if rough {
		flag = 1
	}
	hostGatedGELU(address(dst), address(x), rowsOf(len(x), 2*columns, len(dst), columns), int32(columns), flag)
}

// LayerNorm normalises every row of x in place.
func LayerNorm(x []float32, gain, bias Tensor, epsilon float32) {
	hostLayerNorm(address(x), rowsOf(len(x), gain.Columns, len(x), gain.Columns), gain.handle, bias.handle, epsilon)
}

// Attention lets each token of one sequence attend to all of them. A token's
// row of qkv is its query, key and value, each of heads × headSize values.
func Attention(dst, qkv []float32, heads, headSize int) {
	width := heads * headSize
	hostAttention(address(dst), address(qkv), rowsOf(len(qkv), 3*width, len(dst), width), int32(heads), int32(headSize))
}

// Relative is what attention makes of the distance between two tokens. The zero value is nothing.
type Relative struct {
	// Reach, unless it is zero, hides the keys that are more tokens from the query than this.
	Reach int
	// Bias, unless it is empty, is added to the scores. For each head it has an odd number
	// of values: the middle one for the query's own token, and the later ones for later keys.
	// A key that is farther away gets the last on its side.
	Bias []float32
}

// AttentionRelative is Attention that heeds distances.
func AttentionRelative(dst, qkv []float32, heads, headSize int, r Relative) {
	width := heads * headSize
	hostAttentionRelative(address(dst), address(qkv), rowsOf(len(qkv), 3*width, len(dst), width), int32(heads), int32(headSize),
		int32(r.Reach), address(r.Bias), rowsOf(len(r.Bias), heads, len(r.Bias), heads))
}

// Rotate applies rotary position embeddings, in place, to the queries and keys of one
// sequence, whose rows are as in Attention.
func Rotate(qkv []float32, heads, headSize int, base float32) {
	width := 3 * heads * headSize
	hostRotate(address(qkv), rowsOf(len(qkv), width, len(qkv), width), int32(heads), int32(headSize), base)
}

// Mean stores the mean of the rows of x, which are as long as dst.
func Mean(dst, x []float32) {
	hostMean(address(dst), address(x), rowsOf(len(x), len(dst), len(x), len(dst)), int32(len(dst)))
}

// rowsOf checks a kernel's slices, since the host sees only the bounds of the
// whole memory.
func rowsOf(in, inColumns, out, outColumns int) int32 {
	if inColumns < 1 || in%inColumns != 0 || in/inColumns*outColumns != out {
		panic("sdk: the lengths of a kernel's slices do not fit its shapes")
	}
	return int32(in / inColumns)
}
