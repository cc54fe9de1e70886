// Package sdk is for writing searchd plugins in Go. A plugin is a main package
// that exports the entry points of its kind and hands each to this package:
//
//	//go:wasmexport searchd_chunk
//	func SearchdChunk() int32 { return sdk.RunChunker(chunk) }
//
//	func main() {}
//
// Build it with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o plugin.wasm
//
// The package exports no entry point itself, so a module imports only what its
// own kind uses. It also compiles natively, where TryChunker runs a plugin's
// logic in an ordinary test. It avoids fmt and reflection, which would double
// the size of every module.
package sdk

import "unsafe"

// A Level is the severity of a log line.
type Level int32

// The levels. searchd shows a plugin's lines only when it logs at debug level.
const (
	Debug Level = iota
	Info
	Warning
	Error
)

// A Call is what every kind of plugin gets from the host.
type Call struct{ env environment }

// An environment is the host, or its stand-in in a test.
type environment interface {
	input() string
	arg(key string) (string, bool)
	log(level Level, line string)
}

// Run makes an entry point of f: an error becomes the message that the user
// sees. Use it for searchd_init, which runs once in each instance and is the
// place to read options.
func Run(f func(Call) error) int32 {
	if err := f(Call{host{}}); err != nil {
		hostFail(pass(err.Error()))
		return 1
	}
	return 0
}

// Input returns a copy of the call's input.
func (c Call) Input() string { return c.env.input() }

// Arg returns a named argument, and whether it is set.
func (c Call) Arg(key string) (string, bool) { return c.env.arg(key) }

// Option returns an option of the plugin's declaration, and whether it is set.
func (c Call) Option(name string) (string, bool) { return c.env.arg("option." + name) }

// Log writes a line to searchd's debug log.
func (c Call) Log(level Level, line string) { c.env.log(level, line) }

// host is the environment inside WebAssembly.
type host struct{}

func (host) input() string {
	buf := make([]byte, hostInputLen())
	ptr := unsafe.SliceData(buf)
	return unsafe.String(ptr, hostInputRead(0, unsafe.Pointer(ptr), int32(len(buf))))
}

func (host) arg(key string) (string, bool) {
	keyPtr, keyLen := pass(key)
	var short [64]byte
	n := hostArg(keyPtr, keyLen, unsafe.Pointer(&short), int32(len(short)))
	if n < 0 {
		return "", false
	}
	if int(n) <= len(short) {
		return string(short[:n]), true
	}
	long := make([]byte, n)
	hostArg(keyPtr, keyLen, unsafe.Pointer(&long[0]), n)
	return string(long), true
}

func (host) log(level Level, line string) {
	ptr, size := pass(line)
	hostLog(int32(level), ptr, size)
}

// pass turns a string into the pointer and length that an import takes.
func pass(s string) (unsafe.Pointer, int32) {
	return unsafe.Pointer(unsafe.StringData(s)), int32(len(s))
}

// standIn is the environment in a native test.
type standIn struct {
	text    string
	args    map[string]string
	options map[string]string
	lines   []string
}

func (s *standIn) input() string { return s.text }

func (s *standIn) arg(key string) (string, bool) {
	const prefix = "option."
	from := s.args
	if len(key) > len(prefix) && key[:len(prefix)] == prefix {
		from, key = s.options, key[len(prefix):]
	}
	value, ok := from[key]
	return value, ok
}

func (s *standIn) log(_ Level, line string) { s.lines = append(s.lines, line) }
