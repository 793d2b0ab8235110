//go:build !linux

package testprocess

import "errors"

// Freeze needs Linux.
func (p *Process) Freeze() error { return errors.ErrUnsupported }

// Thaw needs Linux.
func (p *Process) Thaw() error { return errors.ErrUnsupported }
