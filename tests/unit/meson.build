cmocka = dependency('cmocka', required: false, disabler: true)

# Each is test_NAME.c. `make` leaves them out; `make test` builds them.
unit_tests = [
  'base',
]

foreach name : unit_tests
  test(name,
    executable('test_' + name, 'test_' + name + '.c',
      dependencies: [core, cmocka], build_by_default: false),
    workdir: meson.project_source_root(),
    timeout: 300)
endforeach
