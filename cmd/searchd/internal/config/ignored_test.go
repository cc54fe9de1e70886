package config

import (
	"testing"

	"searchd/internal/testkit/check"
)

func TestAVariableWithNoEffectIsNamedWithItsFix(t *testing.T) {
	check.Equal(t, defaults().IgnoredVariables([]string{
		"SEARCH_STORAGE_FILE=a", "SEARCH_STORAGE_TOKEN_FILE=a", "SEARCH_STORAGE_EMPTY=", "OTHER=a",
		"SEARCH_STORAGE_AWS_REGION=same", "SEARCH_STORAGE_REGION=same",
		"SEARCH_STORAGE_ENDPOINT=a", "SEARCH_STORAGE_AWS_ENDPOINT=b",
		"SEARCH_STORAGE_TIMEOUT=hunter2", "SEARCH_STORAGE_AWS_ROLE_ARN=a", "SEARCH_BACKUP_AWS_REGOIN=a",
	}), []string{
		"SEARCH_STORAGE_ENDPOINT is ignored, since SEARCH_STORAGE_AWS_ENDPOINT is set too; unset one",
		"SEARCH_BACKUP_AWS_REGOIN is ignored, since searchd has no such setting; the nearest is SEARCH_BACKUP_AWS_REGION",
		"SEARCH_STORAGE_AWS_ROLE_ARN is ignored, since searchd has no such setting; set AWS_ROLE_ARN instead",
		"SEARCH_STORAGE_TIMEOUT is ignored, since searchd has no such setting; unset it",
	})
}
