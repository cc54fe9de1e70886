// Package core is searchd as a Go library: hybrid search over a
// [searchd/core/storage.Store], which is its only truth.
//
// An [Engine] has any number of scopes, each an independent index. A [Scope]
// holds sources, a source has sections, and a section has chunks. A search
// returns sections, each found by its best chunk. Chunkers and embedders come
// through [Plugins]; without any, callers bring sections, and vectors if they
// want them.
//
// # What holds
//
//   - A write that returns nil is durable, and the next search sees it. A search
//     sees all of a write or none of it.
//   - A write that fails has changed nothing, unless the error is [ErrAmbiguous].
//     Send that one again: a revision, or a batch's stream and sequence, makes
//     that safe.
//   - Removed and replaced content leaves the store within
//     [Settings].EraseWithin, or for what is replaced EraseReplacedWithin if that
//     is set, provided that an engine has the store open. One that is opened later
//     finishes what an earlier one left.
//   - Damaged bytes are [ErrCorrupt] for their scope alone.
//
// Every method is safe for concurrent use, and writes to one scope that overlap
// share a commit. Results are copies that stay valid after Close. A request is
// not changed, and not kept once the call has returned.
//
// Errors are of type [*Error], or are those of the call's context. A context
// can cancel a write until the scope's writer takes it up; from then on the call
// waits for the outcome.
//
// The requests and answers are those of the HTTP API too. A field's doc tag
// describes it for both, and its check and schema tags name its limits.
package core
