package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"searchd/cmd/searchd/internal/wire"
)

// ParseDestination reads a backup's destination as a user types it, and makes a
// directory's path absolute.
func ParseDestination(text string) (string, error) {
	if text == "" {
		return "", errors.New("the destination is empty; give a directory, s3://bucket/prefix or plugin://name/prefix")
	}
	url, err := (&loader{dir: "."}).storageURL(text)
	if err != nil || (Storage{URL: url}).Remote() {
		return url, err
	}
	return filepath.Abs(url)
}

// Destination returns the storage that a backup asks for. A bucket is reached as
// the request says, else as the SEARCH_BACKUP_ variables do, else as the storage is.
func (c *Config) Destination(b wire.Backup) (Storage, error) {
	url, err := ParseDestination(b.To)
	switch {
	case err != nil:
		return Storage{}, fmt.Errorf("to: %w", err)
	case !strings.Contains(b.To, "://") && !filepath.IsAbs(b.To):
		return Storage{}, errors.New("to: a directory's path must be absolute")
	case !strings.HasPrefix(url, "s3://") && b.Bucket != wire.Bucket{}:
		return Storage{}, errors.New("bucket: is only for an s3:// destination")
	case !strings.HasPrefix(url, "s3://"):
		return Storage{URL: url}, nil
	}
	own := cmp.Or(c.Backup, c.Storage.Bucket)
	use := cmp.Or(b.Bucket, own)
	switch {
	case (use.AccessKeyID == "") != (use.SecretAccessKey == ""):
		return Storage{}, errors.New("the destination has only one of an access key id and a secret access key; set both SEARCH_BACKUP_AWS_ACCESS_KEY_ID and SEARCH_BACKUP_AWS_SECRET_ACCESS_KEY")
	case use.AccessKeyID == "" && use.Endpoint != "" && use.Endpoint != own.Endpoint:
		// The server's own role must sign for no address that a caller picks.
		return Storage{}, errors.New("an endpoint other than the server's needs credentials of its own; set SEARCH_BACKUP_AWS_ACCESS_KEY_ID and SEARCH_BACKUP_AWS_SECRET_ACCESS_KEY, or start the server with this SEARCH_BACKUP_AWS_ENDPOINT")
	case strings.HasPrefix(use.Endpoint, "http:") && !use.AllowHTTP:
		return Storage{}, errors.New("the destination's endpoint is plain HTTP, which is not allowed; use https, or set SEARCH_BACKUP_ALLOW_HTTP=true")
	}
	return Storage{URL: url, Bucket: use}, nil
}
