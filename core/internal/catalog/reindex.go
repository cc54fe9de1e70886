package catalog

// ReindexRef is the name of the branch that a reindex fills.
const ReindexRef = "reindex"

// A Stage says how far a reindex has come.
type Stage uint8

// The stages of a reindex.
const (
	// NoReindex is also the stage after the branch has been deleted.
	NoReindex Stage = iota
	Copying
	// Ready means that the branch caught up with main, and was to stay a branch.
	Ready
	Promoted
)

// A Reindex records a scope's latest reindex. Its progress is the content of its branch,
// and its target is that branch's Pins.
type Reindex struct {
	Stage Stage
	// Generation is that of its branch.
	Generation uint64
	// KeepBranch says that the branch is not to be promoted.
	KeepBranch bool
}

// ReindexBranch returns the branch of a reindex that is Copying or Ready, or nil.
func (r *Root) ReindexBranch() *Ref {
	if stage := r.Reindex.Stage; stage == Copying || stage == Ready {
		if ref := r.Ref(ReindexRef); ref != nil && ref.Generation == r.Reindex.Generation {
			return ref
		}
	}
	return nil
}

// Reindexing reports whether a reindex has work to do.
func (r *Root) Reindexing() bool { return r.Reindex.Stage == Copying && r.ReindexBranch() != nil }
