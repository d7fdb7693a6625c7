# What is installed besides the programs and the library. The programs find their files relative to
# themselves, so only the library's folder is a choice.

install_headers('../include/swoscope/swoscope.h', subdir: 'swoscope')
pkgconfig_dir = get_option('libdir') / 'pkgconfig'
up = ''
foreach step : pkgconfig_dir.split('/')
  up += '/..'
endforeach
configure_file(input: 'swoscope.pc.in', output: 'swoscope.pc', install_dir: pkgconfig_dir,
  configuration: {'UP': up, 'VERSION': meson.project_version()})

install_subdir('../firmware', install_dir: 'share/swoscope', exclude_files: 'meson.build')
install_data('../gdb/swoscope.gdb', install_dir: 'share/swoscope')

install_subdir('../docs', install_dir: 'share/doc/swoscope')
install_subdir('../examples', install_dir: 'share/doc/swoscope')
install_data('../README.md', install_dir: 'share/doc/swoscope')
# Building the program fetches the page's packages, and their licences with them.
page_licences = []
foreach package : ['preact', 'uplot', '@fontsource-variable/inter']
  page_licences += meson.project_source_root() / 'web/node_modules' / package / 'LICENSE'
endforeach
custom_target(input: ['copyright', '../LICENSE'], output: 'copyright', depends: swoscope,
  command: ['awk', 'FNR == 1 && NR > 1 { print ""; print "----"; print "" } 1', '@INPUT@', page_licences],
  capture: true, install: true, install_dir: 'share/doc/swoscope')

install_data('completions/swoscope.bash', rename: 'swoscope',
  install_dir: 'share/bash-completion/completions')
install_data('completions/_swoscope', install_dir: 'share/zsh/site-functions')
install_data('completions/swoscope.fish', install_dir: 'share/fish/vendor_completions.d')

if meson.can_run_host_binaries()
  custom_target(output: 'swoscope.1', command: [swoscope, 'manual'], capture: true,
    install: true, install_dir: 'share/man/man1')
endif
