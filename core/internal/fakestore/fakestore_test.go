package fakestore

import (
	"testing"

	"searchd/core/storage"
	"searchd/core/storage/storagetest"
)

func TestConformance(t *testing.T) {
	storagetest.Run(t, func(*testing.T) storage.Store { return New() })
}
