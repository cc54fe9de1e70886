package host

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func TestChunkersCompiledForVersion1StillLoadAndAnswer(t *testing.T) {
	for _, c := range []struct{ module, text, want string }{
		{"lines.wasm", "one\ntwo", `||map[] 1|[]|||{"from":0,"to":3}|one 2|[]|||{"from":4,"to":7}|two`},
		{"clauses.wasm", "Lease\n1. Rent\n1.1 Due", `Lease||map[] preamble|[]|||{"from":0,"to":5}|Lease ` +
			`1|[]|1. Rent||{"from":6,"to":13}|1. Rent 1.1|[1. Rent]|1.1 Due||{"from":14,"to":21}|1.1 Due`},
		{"transcript.wasm", "[2026-03-01] A: hi", `|2026-03-01|map[speakers:[A]] 1|[]|A|2026-03-01|{"from":0,"to":18}|[2026-03-01] A: hi`},
		{"go.wasm.gz", "Q: Why?", `||map[] 1|[]|Why?||{"from":0,"to":7}|Q: Why?`},
	} {
		t.Run(c.module, func(t *testing.T) {
			wasm, err := os.ReadFile("../testdata/abi1/chunker-" + c.module)
			if err == nil && strings.HasSuffix(c.module, ".gz") {
				var unpacked io.Reader
				if unpacked, err = gzip.NewReader(bytes.NewReader(wasm)); err == nil {
					wasm, err = io.ReadAll(unpacked)
				}
			}
			if err != nil {
				t.Fatal(err)
			}
			h := openHost(t, Options{Plugins: map[string]Plugin{"frozen": {Module: writeModule(t, wasm)}}})
			out, err := findChunker(t, h, "frozen", "").Chunk(t.Context(), documentOf(c.text))
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprintf("%s|%s|%v", out.Title, out.At, out.Fields)
			for _, s := range out.Sections {
				got += fmt.Sprintf(" %s|%v|%s|%s|%s", s.ID, s.Context, s.Heading, s.At, s.Location)
				for _, chunk := range s.Chunks {
					got += "|" + chunk.Text
				}
			}
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
