//! Lets a test program pause before any of its own code, and fork for each run. That spares each
//! run the loading of the program, which takes twice as long as a quick test.
//!
//! `sandbox/child/fork_server.rs` has the other end, and describes the messages.

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::Relaxed;

use super::layout::{ARGUMENT_BYTES, CAN_SERVE, FANG_PROCESS, SERVER_VARIABLE};
use super::switches::{look_for_probes, shared_memory};

unsafe extern "C" {
    fn _exit(status: c_int) -> !;
    fn chdir(path: *const c_char) -> c_int;
    fn close(file: c_int) -> c_int;
    fn dup2(file: c_int, to: c_int) -> c_int;
    fn fork() -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn getpid() -> c_int;
    fn getppid() -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    fn setsid() -> c_int;
    fn unsetenv(name: *const c_char) -> c_int;
    fn waitpid(process: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn write(file: c_int, bytes: *const c_void, length: usize) -> isize;
}

const PR_SET_PDEATHSIG: c_int = 1;
const SIGKILL: usize = 9;

const SOCKET: c_int = 0;
const READY: c_int = 0;
const STARTED: c_int = 1;
const ENDED: c_int = 2;

/// C's `msghdr`.
#[repr(C)]
struct Message {
    name: *mut c_void,
    name_length: u32,
    buffers: *mut Buffer,
    buffer_count: usize,
    control: *mut Streams,
    control_length: usize,
    flags: c_int,
}

/// C's `iovec`.
#[repr(C)]
struct Buffer(*mut u8, usize);

/// C's `cmsghdr`, with standard input, output and error.
#[repr(C)]
#[derive(Default)]
struct Streams {
    length: usize,
    level: c_int,
    kind: c_int,
    files: [c_int; 3],
}

static mut REQUEST: [u8; ARGUMENT_BYTES + 1] = [0; ARGUMENT_BYTES + 1];

/// Glibc calls it with `main`'s arguments. The low number puts it before the program's other
/// constructors, which may run mutated code.
#[used]
#[cfg_attr(not(test), unsafe(link_section = ".init_array.00001"))]
static BEFORE_MAIN: unsafe extern "C" fn(c_int, *mut *mut u8) = before_main;

unsafe extern "C" fn before_main(count: c_int, arguments: *mut *mut u8) {
    // SAFETY: the name is a C string, the memory starts with a header, and glibc gives `count`
    // arguments and a null.
    unsafe {
        if !getenv(SERVER_VARIABLE.as_ptr().cast()).is_null() {
            unsetenv(SERVER_VARIABLE.as_ptr().cast());
            let slots = core::slice::from_raw_parts_mut(arguments.add(1), count as usize);
            set_arguments(slots, serve());
        } else if (*shared_memory())[FANG_PROCESS].load(Relaxed) == getppid() as u64 {
            // A program that a test starts says nothing of the test's own.
            (*shared_memory())[CAN_SERVE].store(1, Relaxed);
        }
    }
}

/// Returns only in a fork, with its arguments.
///
/// # Safety
/// It may be called only once.
unsafe fn serve() -> &'static mut [u8] {
    shared_memory();
    say(READY, 0);
    loop {
        let (request, mut streams) = ((&raw mut REQUEST).cast(), Streams::default());
        let mut buffer = Buffer(request, ARGUMENT_BYTES + 1);
        let mut message = Message {
            name: null_mut(),
            name_length: 0,
            buffers: &raw mut buffer,
            buffer_count: 1,
            control: &raw mut streams,
            control_length: size_of::<Streams>(),
            flags: 0,
        };
        // SAFETY: the message points to memory of the lengths that it gives, and `PWD` is set.
        unsafe {
            let length = recvmsg(SOCKET, &raw mut message, 0);
            if length <= 0 || streams.files.contains(&SOCKET) {
                _exit(0);
            }
            let child = fork();
            if child == 0 {
                // Until fang has heard of this fork, it can only end the server.
                prctl(PR_SET_PDEATHSIG, SIGKILL);
                // Mending the copy may have replaced the folder.
                if setsid() < 0 || chdir(getenv(c"PWD".as_ptr())) < 0 {
                    _exit(1);
                }
                say(STARTED, getpid());
                for (file, to) in streams.files.into_iter().zip(0..) {
                    dup2(file, to);
                }
            }
            for file in streams.files {
                close(file);
            }
            if child == 0 {
                look_for_probes();
                return core::slice::from_raw_parts_mut(request.add(1), length as usize - 1);
            }
            let mut status = 0;
            if child < 0 || waitpid(child, &raw mut status, 0) < 0 {
                _exit(1);
            }
            say(ENDED, status);
        }
    }
}

fn say(kind: c_int, value: c_int) {
    let message = [kind, value];
    // SAFETY: the length is the message's.
    unsafe { write(SOCKET, message.as_ptr().cast(), size_of_val(&message)) };
}

/// The count of arguments cannot change, but Rust reads them only up to the first null. The last
/// slot is the null that ends the list.
fn set_arguments(slots: &mut [*mut u8], arguments: &mut [u8]) {
    let mut arguments = arguments.split_inclusive_mut(|&byte| byte == 0);
    let count = slots.len() - 1;
    for slot in &mut slots[..count] {
        *slot = arguments.next().map_or(null_mut(), <[u8]>::as_mut_ptr);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_replace_the_first_slots_and_leave_the_list_its_end() {
        let mut text = *b"ab\0c\0";
        let [first, second] = [0, 3].map(|at| text.as_mut_ptr().wrapping_add(at));
        let mut slots = [second, second, second, null_mut()];
        set_arguments(&mut slots, &mut text);
        assert_eq!(slots, [first, second, null_mut(), null_mut()]);
        let mut slots = [second, null_mut()];
        set_arguments(&mut slots, &mut text);
        assert_eq!(slots, [first, null_mut()]);
    }
}
