package terminal

import (
	"cmp"
	"fmt"

	"searchd/core"
)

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
