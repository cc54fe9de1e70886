package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Status writes a scope's status as a table.
func Status(w io.Writer, scope, ref string, status wire.Status) error {
	out := newTable(w)
	row := func(name, format string, args ...any) {
		fmt.Fprintf(out, "%s\t%s\n", name, Clean(fmt.Sprintf(format, args...)))
	}
	row("scope", "%s", scope)
	if ref != "" {
		row("ref", "%s", ref)
	}
	if status.Exists {
		row("sources", "%s", grouped(status.Sources))
		row("chunks", "%s", grouped(status.Chunks))
		row("size", "%s in %s", size(status.Bytes), Count(status.Segments, "segment"))
		row("version", "%d", status.Version)
		switch {
		case status.Space != nil:
			row("semantic", "on (%s, %d dimensions)", status.Space.Model, status.Space.Dimensions)
		case status.Semantic == "on":
			row("semantic", "on, once the embedder has its model")
		default:
			row("semantic", "off (words only)")
		}
		if e := status.Embedding; e != nil {
			row("pending vectors", "%s", pendingVectors(status.PendingVectors, e))
			if e.Error != "" {
				row("held up by", "%s", e.Error)
			}
		}
		if named := status.Searchable; named != nil {
			row("searchable", "%s", weighted(*named))
		}
		if status.KeyID != "" {
			row("terms", "keyed, under the key with id %s", status.KeyID)
		}
		if status.OtherKey {
			row("refusing", "terms or key_file is not as it was when the scope was made")
		}
		if e := status.Embedder; e != nil {
			row("embedder", "%s", e.Name)
			if e.Digest != "" {
				row("weights", "%s", e.Digest)
			}
			if e.Pooling != "" {
				row("pooling", "%s", e.Pooling)
			}
			if e.Precision != "" {
				row("precision", "%s", e.Precision)
			}
			if e.QueryPrefix+e.DocumentPrefix != "" {
				row("prefixes", "%q for queries, %q for documents", e.QueryPrefix, e.DocumentPrefix)
			}
		}
		if r := status.Reindex; r != nil {
			row("reindex", "%s: %s", r.State, Reindex(*r))
			if r.Error != "" {
				row("held up by", "%s", r.Error)
			}
		} else if status.StaleAnalysis {
			row("analysis", "of an earlier release: run searchd reindex")
		} else if status.NewerAnalysis {
			row("analysis", "newer rules for words are available: searchd reindex takes them up")
		}
		if status.Erasure.Pending {
			row("erasure", "pending")
		}
		if warning := status.Erasure.Warning; warning != "" {
			row("warning", "%s", warning)
		}
		for _, holder := range status.Erasure.HeldBy {
			row("erasure", "removed text is held by %s", holder)
		}
	}
	if c := status.Coverage; c != nil {
		row("coverage", "%s: indexed through %d, with %s after that", c.State, c.IndexedThrough, Count(int(c.Lag), "event"))
		if c.Reason != nil {
			row("reason", "%s", *c.Reason)
		}
	}
	if p := status.Indexing; p != nil {
		row("indexing", "%s of %s, %s of %s", grouped(p.FilesDone), Count(p.Files, "file"), size(p.BytesDone), size(p.Bytes))
	}
	if s := status.Skipped; s != nil {
		row("skipped", "%s", Count(s.Count, "file"))
		for _, f := range s.Files {
			row("", "%s: %s", f.Source, f.Reason)
		}
		if more := s.Count - len(s.Files); more > 0 {
			row("", "and %s more", grouped(more))
		}
	}
	return out.Flush()
}

func pendingVectors(chunks int, e *core.Embedding) string {
	line := Count(chunks, "chunk") + ", for " + e.Embedder
	switch {
	case e.Idle:
		return line + "; searchd index or searchd serve makes them"
	case e.SecondsLeft > 0:
		return line + "; " + timeLeft(time.Duration(e.SecondsLeft)*time.Second)
	}
	return line
}

// Cluster prints a table of nodes and one of scopes. More says that there are other scopes.
func Cluster(w io.Writer, c wire.Cluster, more bool) error {
	list := func(names []string) string { return Clean(cmp.Or(strings.Join(names, ", "), "-")) }
	out := newTable(w)
	fmt.Fprintln(out, "node\turl\tstate\tdiffers in")
	for _, n := range c.Nodes {
		if n.Self {
			n.State += " (answering)"
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", Clean(n.Name), Clean(n.URL), Clean(n.State), list(n.Differs))
	}
	if c.Trouble != "" {
		fmt.Fprintf(out, "\nThis node is not registered: %s.\n", Clean(c.Trouble))
		if !c.AsOf.IsZero() {
			fmt.Fprintf(out, "The membership is as of %s.\n", c.AsOf.Local().Format(time.DateTime))
		}
	}
	if len(c.Scopes) > 0 {
		fmt.Fprintln(out, "\nscope\towner\treplicas")
	}
	for _, p := range c.Scopes {
		fmt.Fprintf(out, "%s\t%s\t%s\n", Clean(p.Scope), Clean(p.Owner), list(p.Replicas))
	}
	if more {
		fmt.Fprintln(out, "There are more scopes; --scope NAME shows any one.")
	}
	return out.Flush()
}
