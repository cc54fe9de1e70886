package terminal

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/wire"
)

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
