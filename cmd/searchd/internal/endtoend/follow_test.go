package endtoend

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testbucket"
)

func TestAServerRefetchesItsCopyAndSeesAnotherServersCommit(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a listing in real time")
	}
	t.Parallel()
	bucket := testbucket.New(t)
	writer, reader := onBucket(t, bucket), onBucket(t, bucket)
	writer.Start()
	writer.put(scope, "a")
	reader.Start()
	reader.wantSources(scope, "a")

	copies, err := filepath.Glob(filepath.Join(reader.cache(), "copies", "segments", scope, "*"))
	if err != nil || len(copies) != 1 {
		t.Fatalf("the cache holds %q: %v", copies, err)
	}
	reader.must(os.Truncate(copies[0], 0))
	reader.wantSources(scope, "a")

	writer.put(scope, "b")
	check.Eventually(reader.t, func() error {
		answer, err := reader.Search(t.Context(), scope, core.Query{Q: "tea"})
		if err == nil && len(answer.Results) != 2 {
			return fmt.Errorf("the reader finds %d sources, not 2", len(answer.Results))
		}
		return err
	})
}
