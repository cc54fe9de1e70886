package sdk

import (
	"strconv"
	"unsafe"
)

// A Description says what an embedder produces.
type Description struct {
	// Model, Version and Dimensions name the space. Version may be empty.
	Model, Version string
	Dimensions     int
	// Window is the most tokens that a document may have without being cut,
	// leaving out the markers and prefixes that the embedder adds.
	Window int
	// BatchBytes is how much text one call should get. Zero means 1 KiB, which
	// suits a model that runs on this machine.
	BatchBytes int
	// These go into a scope's record, and may be empty. Without a Digest, the host
	// takes that of the files whose tensors were opened.
	Digest, Pooling, QueryPrefix, DocumentPrefix string
	// Remote says that the model runs elsewhere, and so can change at any time.
	Remote bool
	// Precision is the one that new scopes are to take, from an embedder that can work in
	// both Int8 and Float32. Any other leaves it empty.
	Precision string
}

// The precisions of a model's arithmetic.
const (
	Int8    = "int8"
	Float32 = "float32"
)

// RunDescribe makes the entry point searchd_describe of f. It is called before
// the other two, though perhaps in another instance, and should open every
// file that they need.
func RunDescribe(f func(Call) (Description, error)) int32 {
	return runWithModel(func(c Call) error {
		d, err := f(c)
		if err != nil {
			return err
		}
		describe("model", d.Model)
		describe("dimensions", strconv.Itoa(d.Dimensions))
		describe("window", strconv.Itoa(d.Window))
		for _, optional := range [][2]string{
			{"version", d.Version}, {"digest", d.Digest}, {"pooling", d.Pooling},
			{"query_prefix", d.QueryPrefix}, {"document_prefix", d.DocumentPrefix}, {"precision", d.Precision},
		} {
			if optional[1] != "" {
				describe(optional[0], optional[1])
			}
		}
		if d.Remote {
			describe("remote", "true")
		}
		if d.BatchBytes != 0 {
			describe("batch_bytes", strconv.Itoa(d.BatchBytes))
		}
		return nil
	})
}

func describe(key, value string) {
	keyPtr, keySize := pass(key)
	ptr, size := pass(value)
	hostDescribe(keyPtr, keySize, ptr, size)
}

// A Batch is the texts of one call of searchd_embed.
type Batch struct {
	Call
	Texts []string
	// Queries is true for searches, and false for documents.
	Queries bool
	// Precision is the scope's: Int8 or Float32.
	Precision string
	// Unprompted says that the scope has no prefix on record for such texts, so that a
	// prompt saved with the model must be left out.
	Unprompted bool
}

// Vector hands over a copy of the next text's vector.
func (Batch) Vector(v []float32) { hostVector(address(v), int32(len(v))) }

// RunEmbed makes the entry point searchd_embed of f, which must call Vector
// once for each text, in order.
func RunEmbed(f func(Batch) error) int32 {
	return runWithModel(func(c Call) error {
		role, _ := c.Arg("role")
		precision, _ := c.Arg("precision")
		_, unprompted := c.Arg("unprompted")
		return f(Batch{c, splitTexts(c.Input()), role == "query", precision, unprompted})
	})
}

// RunCountTokens makes the entry point searchd_count_tokens of f.
func RunCountTokens(f func(c Call, text string) (int, error)) int32 {
	return runWithModel(func(c Call) error {
		for _, text := range splitTexts(c.Input()) {
			count, err := f(c, text)
			if err != nil {
				return err
			}
			hostTokenCount(int32(count))
		}
		return nil
	})
}

// Unavailable is the error that an embedder or a reranker returns, unwrapped, when its
// model cannot be had for now. It should name the cause and the fix.
type Unavailable string

func (u Unavailable) Error() string { return string(u) }

func runWithModel(f func(Call) error) int32 {
	return Run(func(c Call) error {
		err := f(c)
		if why, ok := err.(Unavailable); ok {
			hostUnavailable(pass(string(why)))
		}
		return err
	})
}

func splitTexts(input string) (texts []string) {
	for len(input) >= 4 {
		end := 4 + (int(input[0]) | int(input[1])<<8 | int(input[2])<<16 | int(input[3])<<24)
		texts, input = append(texts, input[4:end]), input[end:]
	}
	return texts
}

// ModelFile returns a file of the model that the option "model" names, and
// whether there is one. Weights are not read but opened, with OpenTensor.
func ModelFile(name string) (string, bool) {
	namePtr, nameSize := pass(name)
	size := hostModelRead(namePtr, nameSize, 0, nil, 0)
	if size < 0 {
		return "", false
	}
	buf := make([]byte, size)
	hostModelRead(namePtr, nameSize, 0, address(buf), size)
	return unsafe.String(unsafe.SliceData(buf), size), true
}

func address[T any](s []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(s)) }
