package runtime

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tetratelabs/wazero/api"

	"searchd/internal/linear"
)

const (
	// maxMessage bounds a failure message and a log line.
	maxMessage = 1024
	// maxPrinted is what is kept of a call's standard output and error. It has room for a stack.
	maxPrinted = 8 << 10
	// maxLogLines bounds the lines that one call may log.
	maxLogLines = 100
	// maxArgumentName keeps a guest from having all of its memory copied as a name.
	maxArgumentName = 64 << 10
)

// A Call is one use of an entry point. Its kind fills the exported fields.
type Call struct {
	// Entry names the export to run.
	Entry string
	// Scope is the one whose text the call handles, or empty for none. Unless the
	// plugin is trusted, all the calls of an instance have the same.
	Scope string
	Input string
	// File, unless nil, is the input in place of Input.
	File *io.SectionReader
	// Arg, which may be nil, finds the named arguments other than options.
	Arg func(key string) (string, bool)
	// State is for the kind's own imports.
	State any

	// ctx is the caller's. The plugin's timeout is not part of it.
	ctx      context.Context
	plugin   *Plugin
	memory   *linear.Memory
	message  string
	printed  []byte
	logLines int
	// aborted is why an import ended the call, and refused says that the guest is to blame.
	aborted error
	refused bool
	status  int32
	// timeout stops the guest.
	timeout   *clock
	stopped   <-chan struct{}
	exchanges [maxExchanges]*exchange
}

// Context returns the caller's context.
func (c *Call) Context() context.Context { return c.ctx }

// Memory returns all of the guest's memory, which is valid until the import returns.
func (c *Call) Memory() []byte { return c.memory.Live }

// Stopped is closed when the guest must stop. An import that waits must then
// panic with ErrStopped.
func (c *Call) Stopped() <-chan struct{} { return c.stopped }

// Outcome reports whether the entry point was reached, and the status that it
// returned. That is 0 if it did not return.
func (c *Call) Outcome() (began bool, status int32) { return c.plugin != nil, c.status }

// WithoutTimeout runs wait off the clock, and then starts the timeout anew.
func (c *Call) WithoutTimeout(wait func()) {
	inTime := c.timeout.stop()
	if !inTime {
		panic(ErrStopped)
	}
	defer c.timeout.start()
	wait()
}

// An Import is a function of the module searchd_v1.
type Import struct {
	name, params, results string
	fn                    func(c *Call, stack []uint64)
}

// Func makes an Import that a guest may call at any time. params and results have a
// letter for each value: i for i32, I for i64, f for f32 and F for f64.
//
// fn reads its parameters from stack and leaves its result in stack[0]. The upper
// half of an i32's slot is undefined: convert it with uint32.
func Func(name, params, results string, fn func(c *Call, stack []uint64)) Import {
	return Import{name, params, results, fn}
}

// AnyEntry stands for all of a kind's entry points, but not for its initialisers.
const AnyEntry = "its entry points"

// During is Func for an Import that a guest may call only from one entry point.
// fn gets the call's State.
func During[State any](entry, name, params, results string, fn func(State, []uint64)) Import {
	return Func(name, params, results, func(c *Call, stack []uint64) {
		if c.Entry != entry && (entry != AnyEntry || !slices.Contains(c.plugin.Kind.Entries, c.Entry)) {
			c.Refuse("it called %s, and may not use that import outside %s", name, entry)
		}
		fn(c.State.(State), stack)
	})
}

// MinusOne is the result by which an import reports a failure or an absence.
var MinusOne = api.EncodeI32(-1)

// instanceKey finds the calling instance in the context that wazero passes on.
type instanceKey struct{}

// Call implements api.GoFunction.
func (f Import) Call(ctx context.Context, stack []uint64) {
	inst := ctx.Value(instanceKey{}).(*instance)
	inst.unwindIfStopped()
	f.fn(inst.call, stack)
}

func valueTypes(letters string) []api.ValueType {
	byLetter := map[rune]api.ValueType{'i': api.ValueTypeI32, 'I': api.ValueTypeI64, 'f': api.ValueTypeF32, 'F': api.ValueTypeF64}
	var types []api.ValueType
	for _, letter := range letters {
		types = append(types, byLetter[letter])
	}
	return types
}

// Abort ends the call from inside an import, and makes err its result.
func (c *Call) Abort(err error) {
	c.aborted = err
	panic(err)
}

// Refuse ends the call with a core.ErrPluginFailed that blames the guest.
func (c *Call) Refuse(format string, args ...any) {
	c.refused = true
	c.Abort(c.plugin.Failed(format, args...))
}

// Bytes returns a view of guest memory, which is valid until the import returns.
func (c *Call) Bytes(ptr, size uint64) []byte {
	from := uint64(uint32(ptr))
	to := from + uint64(uint32(size))
	if to > uint64(len(c.memory.Live)) {
		c.Refuse("it passed bytes %d to %d, outside its memory of %d bytes", from, to, len(c.memory.Live))
	}
	return c.memory.Live[from:to:to]
}

// TextBytes is Bytes for what must be UTF-8 of at most limit bytes.
func (c *Call) TextBytes(what string, limit int, ptr, size uint64) []byte {
	b := c.Bytes(ptr, size)
	if len(b) > limit {
		c.Refuse("%s has %d bytes, over the limit of %d", what, len(b), limit)
	}
	if !utf8.Valid(b) {
		c.Refuse("%s is not valid UTF-8", what)
	}
	return b
}

// Text returns a copy of what TextBytes does.
func (c *Call) Text(what string, limit int, ptr, size uint64) string {
	return string(c.TextBytes(what, limit, ptr, size))
}

// FreeSlot returns an unused index in a table of things that a guest has open. The
// guest's handle is that index plus one.
func FreeSlot[T any](c *Call, table []*T, what string) int {
	slot := slices.Index(table, nil)
	if slot < 0 {
		c.Refuse("it has more than %d %ss open", len(table), what)
	}
	return slot
}

// SlotOf returns the index in such a table of a handle that the guest has passed.
func SlotOf[T any](c *Call, table []*T, what string, handle uint64) int {
	slot := int(uint32(handle) - 1)
	if slot >= len(table) || table[slot] == nil {
		c.Refuse("it has no %s with the handle %d", what, int32(handle))
	}
	return slot
}

var commonImports = []Import{
	{"input_len", "", "i", func(c *Call, stack []uint64) {
		if c.inputSize() > math.MaxInt32 {
			c.Refuse("it called input_len on an input of 2 GiB or more, which needs input_size and input_read_at")
		}
		stack[0] = uint64(c.inputSize())
	}},
	{"input_read", "iii", "i", func(c *Call, stack []uint64) {
		stack[0] = uint64(c.readInput(c.Bytes(stack[1], stack[2]), uint64(uint32(stack[0]))))
	}},
	{"input_size", "", "I", func(c *Call, stack []uint64) {
		stack[0] = uint64(c.inputSize())
	}},
	{"input_read_at", "Iii", "i", func(c *Call, stack []uint64) {
		stack[0] = uint64(c.readInput(c.Bytes(stack[1], stack[2]), stack[0]))
	}},
	{"arg", "iiii", "i", func(c *Call, stack []uint64) {
		value, ok := c.lookUp(c.Bytes(stack[0], stack[1]))
		if !ok {
			stack[0] = MinusOne
			return
		}
		copy(c.Bytes(stack[2], stack[3]), value)
		stack[0] = uint64(len(value))
	}},
	{"fail", "ii", "", func(c *Call, stack []uint64) {
		c.message = Printable(c.Bytes(stack[0], stack[1]))
	}},
	{"log", "iii", "", func(c *Call, stack []uint64) {
		c.log(uint32(stack[0]), c.Bytes(stack[1], stack[2]))
	}},
}

func (c *Call) inputSize() int64 {
	if c.File != nil {
		return c.File.Size()
	}
	return int64(len(c.Input))
}

// readInput ends the call if a file cannot be read, which a guest would take for damage.
func (c *Call) readInput(into []byte, offset uint64) int {
	offset = min(offset, uint64(c.inputSize()))
	if c.File == nil {
		return copy(into, c.Input[offset:])
	}
	n, err := c.File.ReadAt(into, int64(offset))
	if err != nil && err != io.EOF {
		c.Abort(err)
	}
	return n
}

func (c *Call) lookUp(asked []byte) (string, bool) {
	if len(asked) > maxArgumentName {
		return "", false
	}
	key := string(asked)
	if name, ok := strings.CutPrefix(key, "option."); ok {
		if secret, ok := c.plugin.Secrets[name]; ok {
			return secret, true
		}
		value, ok := c.plugin.Options[name]
		return value, ok
	}
	if c.Arg == nil {
		return "", false
	}
	return c.Arg(key)
}

var levelNames = [...]string{"debug", "info", "warning", "error"}

// log writes at debug level whatever the guest's level, since the line may
// quote a document.
func (c *Call) log(level uint32, line []byte) {
	logger := c.plugin.Logger
	if c.logLines > maxLogLines || !logger.Enabled(c.ctx, slog.LevelDebug) {
		return
	}
	text := Printable(line)
	c.logLines++
	if c.logLines > maxLogLines {
		text = fmt.Sprintf("(more than %d lines in one call; the rest are dropped)", maxLogLines)
	}
	logger.DebugContext(c.ctx, "plugin log", "plugin", c.plugin.Name,
		"severity", levelNames[min(level, uint32(len(levelNames)-1))], "line", text)
}

// Printable makes a guest's text one short line that is safe on a terminal.
func Printable[T string | []byte](words T) string {
	cut := string(words[:min(len(words), maxMessage)])
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, cut))
}
