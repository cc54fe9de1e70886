package runtime

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"

	"searchd/internal/linear"
	"searchd/internal/testkit/testenv"
	w "searchd/internal/testkit/wasmtest"
)

// realChunkers has one in each language of the SDKs, with a text of its sort.
var realChunkers = []struct {
	name   string
	module func(testing.TB) string
	text   func() string
}{
	{"go-markdown", func(testing.TB) string { return "builtin:markdown" }, func() string { return w.Markdown(100_000) }},
	{"rust-transcript", func(t testing.TB) string {
		dir := t.TempDir()
		buildGuest(t, "transcript", "cargo", "build", "--offline", "--release", "--target", "wasm32-unknown-unknown", "--target-dir", dir)
		return filepath.Join(dir, "wasm32-unknown-unknown", "release", "transcript.wasm")
	}, func() string {
		return prefixedProse(2, func(n int) string { return fmt.Sprintf("[2026-03-01 10:%02d] speaker%d: ", n%60, n%3) })
	}},
	{"c-clauses", func(t testing.TB) string {
		testenv.Program(t, "clang")
		module := filepath.Join(t.TempDir(), "clauses.wasm")
		buildGuest(t, "clauses", "make", "OUT="+module)
		return module
	}, func() string {
		return prefixedProse(8, func(n int) string { return fmt.Sprintf("\n%d. Terms\n", n+1) })
	}},
}

func buildGuest(t testing.TB, example, program string, args ...string) {
	build := exec.Command(testenv.Program(t, program), args...)
	build.Dir = filepath.Join(testenv.Root(t), "plugins", "examples", example)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// prefixedProse returns about 100 kB of prose, with a prefix before every few lines.
func prefixedProse(every int, prefix func(n int) string) string {
	var b strings.Builder
	n := 0
	for line := range strings.Lines(w.Markdown(100_000)) {
		if !strings.HasSuffix(line, "Then\n") {
			continue
		}
		if n%every == 0 {
			b.WriteString(prefix(n / every))
		}
		b.WriteString(line)
		n++
	}
	return b.String()
}

const chunkEntry = "searchd_chunk"

// A chunkerOutput holds all that a chunker passed to its imports, in order.
type chunkerOutput struct {
	sections int
	texts    []string
	offsets  []uint32
}

func record(c *Call, address, size uint64) *chunkerOutput {
	out := c.State.(*chunkerOutput)
	out.texts = append(out.texts, c.Text("the output", 1<<20, address, size))
	return out
}

var recordingImports = []Import{
	Func("section", "ii", "", func(c *Call, stack []uint64) { record(c, stack[0], stack[1]).sections++ }),
	Func("set", "iiii", "", func(c *Call, stack []uint64) {
		record(c, stack[0], stack[1])
		record(c, stack[2], stack[3])
	}),
	Func("chunk", "iiii", "", func(c *Call, stack []uint64) {
		out := record(c, stack[0], stack[1])
		out.offsets = append(out.offsets, uint32(stack[2]), uint32(stack[3]))
	}),
	Func("count_tokens", "ii", "i", func(c *Call, stack []uint64) {
		stack[0] = uint64(len(c.Text("the text to count", 1<<20, stack[0], stack[1]))+3) / 4
	}),
}

// bothWays returns two functions that cut text, each on an instance of its own:
// one of the module as the host guards it, and one as it was built.
func bothWays(t testing.TB, module, text string) (guarded, unguarded func() *chunkerOutput) {
	must := func(err error) {
		if err != nil {
			t.Helper()
			t.Fatal(err)
		}
	}
	p := newTestPlugin(t, module, chunkEntry, recordingImports...)
	wasm, err := p.Module.read()
	must(err)
	must(p.Load(t.Context()))
	with, err := p.instantiate(t.Context(), nil)
	must(err)

	// The second instance swaps its module, and keeps the guard's globals of the old one.
	without, err := p.instantiate(t.Context(), nil)
	must(err)
	original, err := p.compileCached(t.Context(), p.CacheDir, wasm)
	must(err)
	t.Cleanup(func() { must(original.close()) })
	must(p.link(original))
	without.memory.Unmap()
	without.memory, err = linear.Reserve(p.Memory)
	must(err)
	config := without.wasi.configure(wazero.NewModuleConfig().WithName("").WithStartFunctions())
	without.module, err = original.runtime.InstantiateModule(experimental.WithMemoryAllocator(without.ctx, without.memory), original.module, config)
	must(err)
	clear(without.functions)
	if without.function(initializeExport) != nil {
		must(without.invoke(t.Context(), &Call{Entry: initializeExport}))
	}

	args := map[string]string{"source": "doc", "media_type": "text/plain", "max_tokens": "254"}
	arg := func(key string) (string, bool) {
		value, ok := args[key]
		return value, ok
	}
	on := func(inst *instance) func() *chunkerOutput {
		return func() *chunkerOutput {
			out := &chunkerOutput{}
			must(inst.invoke(context.Background(), &Call{Entry: chunkEntry, Input: text, Arg: arg, State: out}))
			return out
		}
	}
	return on(with), on(without)
}

func TestARealChunkerGivesTheSameOutputGuardedAsUnguarded(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles in three languages")
	}
	for _, c := range realChunkers {
		t.Run(c.name, func(t *testing.T) {
			guarded, unguarded := bothWays(t, c.module(t), c.text())
			if got, want := guarded(), unguarded(); want.sections < 20 || !reflect.DeepEqual(got, want) {
				t.Errorf("the outputs are short or differ: %d sections guarded, %d unguarded", got.sections, want.sections)
			}
		})
	}
}

// cpuTime is that of the whole process, so it counts the collector and not the
// machine's other work.
func cpuTime(b *testing.B) time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		b.Fatal(err)
	}
	return time.Duration(now.Nano())
}

// BenchmarkGuard alternates between a chunker with the guard and without.
func BenchmarkGuard(b *testing.B) {
	for _, c := range realChunkers {
		b.Run(c.name, func(b *testing.B) {
			text := c.text()
			guarded, unguarded := bothWays(b, c.module(b), text)
			const round = 10
			spend := func(cut func() *chunkerOutput) float64 {
				began := cpuTime(b)
				for range round {
					cut()
				}
				return (cpuTime(b) - began).Seconds()
			}
			spend(guarded)
			spend(unguarded)
			var with, without, megabytes float64
			for b.Loop() {
				with += spend(guarded)
				without += spend(unguarded)
				megabytes += round * float64(len(text)) / 1e6
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(megabytes/with, "guarded-MB/cpu-s")
			b.ReportMetric(megabytes/without, "unguarded-MB/cpu-s")
			b.ReportMetric(without/with, "ratio")
		})
	}
}
