package terminal

import (
	"fmt"

	"searchd/core"
)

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
