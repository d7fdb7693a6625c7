board_probe_sources = files(
  'adi.c', 'cmsis_dap.c', 'control.c', 'jlink.c', 'listen.c', 'pacer.c', 'probe.c', 'serve.c', 'shared_clock.c',
  'stlink.c')

# Preloaded into OpenOCD, which has no sanitizer runtime. It needs only libusb's header.
usb_shim = shared_library('swoscope-usb',
  'shim/client.c', 'shim/device.c', 'shim/isolate.c', 'shim/transfer.c',
  dependencies: [
    dependency('libusb-1.0').partial_dependency(compile_args: true, includes: true),
    cc.find_library('dl', required: false),
  ],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none'],
  install: true, install_dir: 'lib/swoscope')
