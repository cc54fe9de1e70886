package wire

import "searchd/core"

// Refs lists a scope's refs.
type Refs struct {
	Refs []core.Ref `json:"refs"`
}

// RefDeleted says whether there was a ref to delete.
type RefDeleted struct {
	Name    string `json:"name"`
	Deleted bool   `json:"deleted"`
}
