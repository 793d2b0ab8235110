//go:build !unix

package fleet

import (
	"errors"

	"ginnel/pkg/testprocess"
)

func freeze(*testprocess.Process) error { return errors.ErrUnsupported }

func thaw(*testprocess.Process) error { return errors.ErrUnsupported }
