//go:build !linux

package wholefile

import (
	"errors"
	"os"
)

func createUnnamed(string) (*os.File, func() error, error) { return nil, nil, errors.ErrUnsupported }
