package host

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tetratelabs/wazero/api"
)

const (
	// maxMessage bounds a failure message, a log line, and what is kept of a
	// call's standard output and error.
	maxMessage = 1024
	// maxLogLines bounds the lines that one call may log.
	maxLogLines = 100
)

// A call is one use of an entry point. Its kind fills the first four fields.
type call struct {
	// scope is the one whose text the call handles, or empty for none. Unless the
	// plugin is trusted, all the calls of an instance have the same.
	scope string
	input string
	// arg, which may be nil, finds the named arguments other than options.
	arg func(key string) (string, bool)
	// state is for the kind's own imports.
	state any

	// ctx is the caller's. The plugin's timeout is not part of it.
	ctx      context.Context
	plugin   *plugin
	memory   *memory
	message  string
	printed  []byte
	logLines int
	// aborted is why an import ended the call.
	aborted error
	// status is what the entry point returned, or 0 if it did not return.
	status int32
	// timeout stops the guest. An import may pause it.
	timeout *time.Timer
	// stopped is closed when the guest must stop, so that an import can give up waiting.
	stopped   <-chan struct{}
	exchanges [maxExchanges]*exchange
}

// A hostFunc is an import of the module searchd_v1.
type hostFunc struct {
	name string
	// params and results have a letter a value: i for i32, I for i64, f for
	// f32 and F for f64.
	params, results string
	// fn reads its parameters from stack and leaves its result in stack[0].
	// The upper half of an i32's slot is undefined: convert it with uint32.
	fn func(c *call, stack []uint64)
}

// instanceKey finds the calling instance in the context that wazero passes on.
type instanceKey struct{}

// Call implements api.GoFunction.
func (f hostFunc) Call(ctx context.Context, stack []uint64) {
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

// abort ends the call from inside an import, and makes err its result.
func (c *call) abort(err error) {
	c.aborted = err
	panic(err)
}

// refuse ends the call with a core.ErrPluginFailed that blames the guest.
func (c *call) refuse(format string, args ...any) {
	c.abort(c.plugin.failed(format, args...))
}

// bytes returns a view of guest memory, which is valid until the import returns.
func (c *call) bytes(ptr, size uint64) []byte {
	from := uint64(uint32(ptr))
	to := from + uint64(uint32(size))
	if to > uint64(len(c.memory.live)) {
		c.refuse("it passed bytes %d to %d, outside its memory of %d bytes", from, to, len(c.memory.live))
	}
	return c.memory.live[from:to:to]
}

// textBytes is bytes for what must be UTF-8 of at most limit bytes.
func (c *call) textBytes(what string, limit int, ptr, size uint64) []byte {
	b := c.bytes(ptr, size)
	if len(b) > limit {
		c.refuse("%s has %d bytes, over the limit of %d", what, len(b), limit)
	}
	if !utf8.Valid(b) {
		c.refuse("%s is not valid UTF-8", what)
	}
	return b
}

// text returns a copy of what textBytes does.
func (c *call) text(what string, limit int, ptr, size uint64) string {
	return string(c.textBytes(what, limit, ptr, size))
}

var commonImports = []hostFunc{
	{"input_len", "", "i", func(c *call, stack []uint64) {
		stack[0] = uint64(len(c.input))
	}},
	{"input_read", "iii", "i", func(c *call, stack []uint64) {
		offset := min(uint64(uint32(stack[0])), uint64(len(c.input)))
		stack[0] = uint64(copy(c.bytes(stack[1], stack[2]), c.input[offset:]))
	}},
	{"arg", "iiii", "i", func(c *call, stack []uint64) {
		value, ok := c.lookUp(string(c.bytes(stack[0], stack[1])))
		if !ok {
			stack[0] = api.EncodeI32(-1)
			return
		}
		copy(c.bytes(stack[2], stack[3]), value)
		stack[0] = uint64(len(value))
	}},
	{"fail", "ii", "", func(c *call, stack []uint64) {
		c.message = printable(c.bytes(stack[0], stack[1]))
	}},
	{"log", "iii", "", func(c *call, stack []uint64) {
		c.log(uint32(stack[0]), c.bytes(stack[1], stack[2]))
	}},
}

func (c *call) lookUp(key string) (string, bool) {
	if name, ok := strings.CutPrefix(key, "option."); ok {
		if secret, ok := c.plugin.decl.Secrets[name]; ok {
			return secret, true
		}
		value, ok := c.plugin.decl.Options[name]
		return value, ok
	}
	if c.arg == nil {
		return "", false
	}
	return c.arg(key)
}

var levelNames = [...]string{"debug", "info", "warning", "error"}

// log writes at debug level whatever the guest's level, since the line may
// quote a document.
func (c *call) log(level uint32, line []byte) {
	logger := c.plugin.host.opts.Logger
	if c.logLines > maxLogLines || !logger.Enabled(c.ctx, slog.LevelDebug) {
		return
	}
	text := printable(line)
	if c.logLines++; c.logLines > maxLogLines {
		text = fmt.Sprintf("(more than %d lines in one call; the rest are dropped)", maxLogLines)
	}
	logger.DebugContext(c.ctx, "plugin log", "plugin", c.plugin.name,
		"severity", levelNames[min(level, uint32(len(levelNames)-1))], "line", text)
}

// printable makes a guest's words one short line that is safe on a terminal.
func printable[T string | []byte](words T) string {
	cut := string(words[:min(len(words), maxMessage)])
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, cut))
}
