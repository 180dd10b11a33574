//! Buffers, compilation and replays on every back end, with kernels typed by hand.

use fieldsmith_compiler::{Dialect, KernelSource};
use fieldsmith_device::{
    Argument, Buffer, Device, DeviceChoice, DeviceError, DeviceOptions, Kernel, Launch, offline, testing,
};

const WORKGROUP: usize = 64;

/// A kernel that runs `statement` for each `i` below `n`, with `k` and arrays `a` and `b` to hand.
fn elementwise(dialect: Dialect, element: &str, statement: &str) -> KernelSource {
    let text = match dialect {
        Dialect::C => format!(
            "void each(const long long* arguments, long long group, void* scratch) {{
                {element} *a = (void*)arguments[0], *b = (void*)arguments[1];
                long long n = arguments[2], k = arguments[3];
                for (long long i = group * {WORKGROUP}; i < n && i < (group + 1) * {WORKGROUP}; i++) {statement};
            }}"
        ),
        Dialect::Cuda => format!(
            "extern \"C\" __global__ void each({element}* a, {element}* b, int n, long long k) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) {statement};
            }}"
        ),
        Dialect::OpenCl => format!(
            "#pragma OPENCL FP_CONTRACT OFF
            kernel void each(global {element}* a, global {element}* b, int n, long k) {{
                int i = get_global_id(0);
                if (i < n) {statement};
            }}"
        ),
    };
    let workgroup = if dialect == Dialect::C { 1 } else { WORKGROUP };
    KernelSource { name: "each".to_owned(), text, workgroup, scratch_bytes: 0 }
}

fn compile(device: &Device, element: &str, statement: &str) -> Kernel {
    device.compile(&elementwise(device.info().target.dialect, element, statement)).unwrap()
}

fn launch(kernel: &Kernel, a: &Buffer, b: &Buffer, k: i64) -> Launch {
    let n = a.len() / 4;
    let (a, b) = (Argument::Buffer(a.clone()), Argument::Buffer(b.clone()));
    let arguments = vec![a, b, Argument::I32(n as i32), Argument::I64(k)];
    Launch { kernel: kernel.clone(), groups: n.div_ceil(WORKGROUP), arguments }
}

fn upload<T: bytemuck::Pod>(device: &Device, values: &[T]) -> Buffer {
    let buffer = device.allocate(size_of_val(values)).unwrap();
    device.write(&buffer, 0, bytemuck::cast_slice(values)).unwrap();
    buffer
}

fn download<T: bytemuck::Pod>(device: &Device, buffer: &Buffer) -> Vec<T> {
    let mut values = vec![T::zeroed(); buffer.len() / size_of::<T>()];
    device.read(buffer, 0, bytemuck::cast_slice_mut(&mut values)).unwrap();
    values
}

fn run_once(device: &Device, launch: Launch) {
    // SAFETY: each test's workgroups write their own elements of buffers that hold them.
    device.replay(&unsafe { device.record(vec![vec![launch]]) }.unwrap()).unwrap();
}

fn cpu(threads: usize) -> Device {
    Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(threads) }).unwrap()
}

#[test]
fn buffers_start_as_zeros_and_keep_what_is_written() {
    for device in testing::devices() {
        let buffer = device.allocate(7).unwrap();
        assert_eq!(download::<u8>(&device, &buffer), [0; 7]);
        device.fill(&buffer, u32::from_ne_bytes([1, 2, 3, 4])).unwrap();
        device.write(&buffer, 3, &[8, 9]).unwrap();
        let mut tail = [0; 5];
        device.read(&buffer, 2, &mut tail).unwrap();
        assert_eq!(tail, [3, 8, 9, 2, 3], "{device:?}");

        let large = device.allocate(5_000_004).unwrap();
        device.fill(&large, 0xdead_beef).unwrap();
        assert!(download::<u32>(&device, &large).iter().all(|&word| word == 0xdead_beef), "{device:?}");
        assert!(device.allocate(0).unwrap().is_empty());
    }
}

#[test]
fn misuse_is_an_error() {
    let other = cpu(1);
    let stranger = other.allocate(8).unwrap();
    for device in testing::devices() {
        let (buffer, kernel) = (device.allocate(8).unwrap(), compile(&device, "int", "a[i] = b[i]"));
        // SAFETY: none of these is replayed.
        let record = |launch| unsafe { device.record(vec![vec![launch]]) }.map(drop);
        let too_wide = KernelSource { workgroup: 1 << 20, ..elementwise(Dialect::C, "int", "") };
        for outcome in [
            device.write(&buffer, 5, &[0; 4]),
            device.read(&buffer, usize::MAX, &mut [0; 4]),
            device.fill(&stranger, 0),
            device.compile(&too_wide).map(drop),
            record(launch(&kernel, &buffer, &stranger, 0)),
            record(launch(&compile(&other, "int", "a[i] = b[i]"), &buffer, &buffer, 0)),
            record(Launch { groups: usize::MAX, ..launch(&kernel, &buffer, &buffer, 0) }),
        ] {
            assert!(matches!(outcome, Err(DeviceError::Invalid(_))), "{device:?}: {outcome:?}");
        }
        for bytes in [1 << 50, usize::MAX] {
            assert!(matches!(device.allocate(bytes), Err(DeviceError::OutOfMemory { .. })), "{device:?}");
        }
        assert!((1..=device.info().memory_bytes).contains(&device.free_memory()), "{device:?}");
    }
}

#[test]
fn a_device_that_is_not_there_is_never_replaced() {
    for choice in [DeviceChoice::Cuda(999), DeviceChoice::OpenCl(999)] {
        assert!(matches!(Device::open(choice, &DeviceOptions::default()), Err(DeviceError::Unavailable(_))));
    }
    let no_threads = Device::open(DeviceChoice::Cpu, &DeviceOptions { threads: Some(0) });
    assert!(matches!(no_threads, Err(DeviceError::Invalid(_))));
    for survey in Device::survey() {
        assert!(survey.devices.len() + survey.problems.len() > 0, "{} says nothing", survey.backend);
    }
}

#[test]
fn a_compiler_error_carries_the_log() {
    for device in testing::devices() {
        let dialect = device.info().target.dialect;
        match device.compile(&elementwise(dialect, "int", "a[i] = undeclared_name")) {
            Err(DeviceError::Compile { log, .. }) => assert!(log.contains("undeclared_name"), "{log}"),
            outcome => panic!("{device:?}: {outcome:?}"),
        }
        let misnamed = KernelSource { name: "other".to_owned(), ..elementwise(dialect, "int", "a[i] = 1") };
        assert!(matches!(device.compile(&misnamed), Err(DeviceError::Compile { .. })), "{device:?}");
    }
}

/// Each phase reverses two arrays, so a workgroup that starts early reads stale values.
fn assert_phases_run_in_order(device: &Device) {
    let kernel = compile(device, "int", "a[i] = b[n - 1 - i] + (int)(k >> 40)");
    let start: Vec<i32> = (0..1009).collect();
    let [a, b, c, d] = [(); 4].map(|()| upload(device, &start));
    let there = vec![launch(&kernel, &b, &a, 1 << 40), launch(&kernel, &d, &c, -3 << 40)];
    let back = vec![launch(&kernel, &a, &b, 1 << 40), launch(&kernel, &c, &d, -3 << 40)];
    let idle = vec![Launch { groups: 0, ..there[0].clone() }];
    let phases = [there, Vec::new(), idle, back].into_iter().cycle().take(20).collect();
    // SAFETY: the launches of a phase write different buffers, and read neither.
    let replay = unsafe { device.record(phases) }.unwrap();
    drop((kernel, b, d));
    (0..20).for_each(|_| device.replay(&replay).unwrap());
    let shifted = |by: i32| start.iter().map(|value| value + by).collect::<Vec<_>>();
    assert_eq!(download::<i32>(device, &a), shifted(200), "{device:?}");
    assert_eq!(download::<i32>(device, &c), shifted(-600), "{device:?}");
}

#[test]
fn phases_run_in_order_with_several_threads_and_devices_at_once() {
    std::thread::scope(|scope| {
        for device in testing::devices().into_iter().chain([cpu(1), cpu(3), cpu(24)]) {
            for device in [device.clone(), device] {
                scope.spawn(move || assert_phases_run_in_order(&device));
            }
        }
    });
}

#[test]
fn arithmetic_is_rounded_once_an_operation() {
    let inputs: Vec<f32> = (1..500).map(|index| 1.0 + index as f32 / 499.0).collect();
    for device in testing::devices().iter().filter(|device| device.info().exact_f32_division) {
        let (a, b) = (upload(device, &inputs), upload(device, &inputs));
        run_once(device, launch(&compile(device, "float", "a[i] = (b[i] * b[i] - 2.1f) / b[i]"), &a, &b, 0));
        let expected: Vec<f32> = inputs.iter().map(|x| (x * x - 2.1) / x).collect();
        assert_eq!(download::<f32>(device, &a), expected, "{device:?}");
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[test]
fn cpu_kernels_flush_subnormals_and_the_caller_keeps_them() {
    let device = cpu(3);
    let a = upload(&device, &[f32::MIN_POSITIVE; 50_000]);
    run_once(&device, launch(&compile(&device, "float", "a[i] = b[i] * 0.25f"), &a, &a, 0));
    assert!(download::<u32>(&device, &a).iter().all(|&bits| bits == 0));
    assert_eq!((std::hint::black_box(f32::MIN_POSITIVE) * 0.25).to_bits(), 1 << 21);
}

#[test]
fn cpu_workgroups_get_aligned_buffers_and_scratch_to_themselves() {
    let text = "void sum(const long long* arguments, long long group, void* scratch) {
        volatile long long* words = scratch;
        long long total = (long long)scratch % 64 + arguments[0] % 256;
        for (int i = 0; i < 20000; i++) words[i] = group;
        for (int i = 0; i < 20000; i++) total += words[i];
        ((long long*)arguments[0])[group] = total;
    }";
    let device = cpu(4);
    let source = KernelSource { name: "sum".into(), text: text.into(), workgroup: 1, scratch_bytes: 160_000 };
    let kernel = device.compile(&source).unwrap();
    for _ in 0..3 {
        let totals = device.allocate(8 * 300).unwrap();
        let arguments = vec![Argument::Buffer(totals.clone())];
        run_once(&device, Launch { kernel: kernel.clone(), groups: 300, arguments });
        assert_eq!(
            download::<i64>(&device, &totals),
            (0..300).map(|group| 20_000 * group).collect::<Vec<_>>()
        );
    }
}

#[test]
fn kernels_from_the_disk_cache_run_like_fresh_ones() {
    for known in testing::devices() {
        for _ in 0..2 {
            let device =
                Device::open(known.info().backend.parse().unwrap(), &DeviceOptions::default()).unwrap();
            let a = upload(&device, &[1, 2, 3]);
            run_once(&device, launch(&compile(&device, "int", "a[i] = b[i] * 7"), &a, &a, 0));
            assert_eq!(download::<i32>(&device, &a), [7, 14, 21], "{device:?}");
        }
    }
}

#[test]
fn offline_compilers_count_registers_and_report_errors() {
    type Compiler = fn(&KernelSource) -> Result<offline::Compiled, DeviceError>;
    let compilers: [(&str, Dialect, Compiler); 2] =
        [("nvrtc", Dialect::Cuda, offline::compile_sm_90), ("amd", Dialect::OpenCl, offline::compile_gfx90a)];
    for (name, dialect, compile) in compilers {
        let outcome = compile(&elementwise(dialect, "float", "a[i] = sqrt(b[i])"));
        let Some(compiled) = testing::available(name, outcome) else { continue };
        assert!((2..40).contains(&compiled.registers), "{name}: {} registers", compiled.registers);
        assert_eq!(compiled.spilled_bytes, 0, "{name}");
        let broken = compile(&elementwise(dialect, "float", "a[i] = undeclared_name"));
        assert!(matches!(broken, Err(DeviceError::Compile { log, .. }) if log.contains("undeclared_name")));
    }
}
