package terminal

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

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

// Reindexing shows how far a reindex has come.
func (c *Console) Reindexing(r core.ReindexStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.indexing.counted = true
	c.show(&c.indexing, "Reindexing "+grouped(r.SourcesDone)+"/"+Count(r.Sources, "source"), int64(r.ChunksDone), int64(r.Chunks), r.State != core.ReindexRunning)
}

// Reindex says in one line what a reindex builds, and how much of it is there.
func Reindex(r core.ReindexStatus) string {
	return Clean(fmt.Sprintf("%s of %s, embedder %s, language %s",
		grouped(r.SourcesDone), Count(r.Sources, "source"), cmp.Or(r.Embedder, core.NoEmbedder), r.Language))
}

// Check writes a line for each finding, and then a summary.
func Check(w io.Writer, scope string, check core.Check, report core.CheckReport) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { fmt.Fprintln(out, Clean(fmt.Sprintf(format, args...))) }
	for _, d := range report.Damage {
		line("%-10s %s: %s", "damaged", d.Object, d.Problem)
	}
	for _, o := range report.Orphans {
		line("%-10s %s: %s", o.State, o.Object, size(o.Bytes))
	}
	for _, f := range report.Found {
		line("%-10s %s (%s): in %s", "found", f.Object, f.State, strings.Join(f.Parts, ", "))
		if len(f.Sources) == 0 {
			continue
		}
		counts, names := "", strings.Join(f.Sources, ", ")
		if f.Live+f.Removed > 0 {
			counts = fmt.Sprintf("%s removed, %s live: ", grouped(f.Removed), grouped(f.Live))
		}
		if f.Live+f.Removed > len(f.Sources) {
			names += ", …"
		}
		line("%-10s %s%s", "", counts, names)
	}
	line("Scope %s: %s read (%s), %s damaged, %s", scope, Count(report.Objects, "object"), size(report.Bytes),
		grouped(len(report.Damage)), Count(len(report.Orphans), "orphan"))
	switch {
	case len(report.Found) > 0:
		line("%q is in %s", check.Find, Count(len(report.Found), "object"))
	case check.Find != "" && report.OK:
		line("%q is in no object", check.Find)
	case check.Find != "":
		line("%q is in nothing that could be decoded", check.Find)
	}
	return out.Flush()
}

// Copied says in one line what a backup did for a scope.
func Copied(c core.ScopeCopy) string {
	line := fmt.Sprintf("%s: %s", Clean(c.Scope), Clean(c.State))
	if c.State == "live" {
		line = fmt.Sprintf("%s: version %d, %s; sent %s, %s", Clean(c.Scope), c.Version, size(c.Bytes), Count(c.Sent, "object"), size(c.SentBytes))
	}
	if c.Pruned > 0 {
		line += "; pruned " + Count(c.Pruned, "object")
	}
	return line
}
