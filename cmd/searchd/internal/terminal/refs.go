package terminal

import (
	"cmp"
	"fmt"
	"io"

	"searchd/core"
)

// Refs prints a table of a scope's refs.
func Refs(w io.Writer, refs []core.Ref) error {
	out := newTable(w)
	fmt.Fprintln(out, "name\tkind\tfrom\tversion\tsources\tlanguage\tvectors")
	for _, r := range refs {
		vectors, behind := "none", ""
		if r.Space != nil {
			vectors = cmp.Or(r.Embedder, r.Space.Model)
		}
		if r.Behind {
			behind = "\t(behind main)"
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%d\t%s\t%s\t%s%s\n", Clean(r.Name), Clean(string(r.Kind)), Clean(cmp.Or(r.From, "-")),
			r.Version, grouped(int(r.Sources)), Clean(r.Language), Clean(vectors), behind)
	}
	return out.Flush()
}
