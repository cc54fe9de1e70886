package wire

// Cancelled answers the cancelling of a reindex.
type Cancelled struct {
	Cancelled bool `json:"cancelled"`
}
