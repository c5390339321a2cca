package sqlbox

import "syscall"

// windowless keeps a console from opening for a worker.
func windowless() *syscall.SysProcAttr {
	const createNoWindow = 0x08000000
	return &syscall.SysProcAttr{CreationFlags: createNoWindow}
}
