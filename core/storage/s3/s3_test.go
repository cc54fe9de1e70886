package s3_test

import (
	"testing"

	"searchd/core/storage"
	"searchd/core/storage/storagetest"
	"searchd/internal/testbucket"
)

func TestSeaweedFSKeepsTheContract(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store { return testbucket.New(t).Open(t) })
}
