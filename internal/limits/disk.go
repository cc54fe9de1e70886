package limits

// The room that a storage directory keeps, so that removals work on a full disk.
const (
	ReserveFiles    = 64       // the files of the reserve
	ReserveFileSize = 64 << 10 // the length of each
	ReserveShare    = 16       // on a small disk, the reserve takes one in so many of its bytes and inodes
	ReserveForDrops = 8        // one in so many of its files is out of a delete's reach
)

// RewriteHeadroom is the room that a merge or an erasure leaves free for writes. One that is
// smaller than this leaves as much as it takes.
const RewriteHeadroom = 64 << 20
