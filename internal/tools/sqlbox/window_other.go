//go:build !windows

package sqlbox

import "syscall"

func windowless() *syscall.SysProcAttr { return nil }
