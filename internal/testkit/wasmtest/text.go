package wasmtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Markdown returns Markdown of at least size bytes, with wrapped prose, lists and code.
func Markdown(size int) string {
	r := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("the a segment scope of merges writes to storage and is searched when every chunk has its vector")
	var b strings.Builder
	for n := 0; b.Len() < size; n++ {
		fmt.Fprintf(&b, "%s Part `%d`\n\n", "###"[:1+r.IntN(3)], n)
		for range 1 + r.IntN(8) {
			for range 1 + r.IntN(6) {
				for range 12 {
					b.WriteString(words[r.IntN(len(words))] + " ")
				}
				b.WriteString("ends. Then\n")
			}
			b.WriteString([]string{"\n", "\n", "\n- one item\n- another\n\n", "\n```sh\n# a comment\nrun --it\n```\n\n"}[r.IntN(4)])
		}
	}
	return b.String()
}
