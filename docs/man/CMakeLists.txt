# The man pages are made from the manual, so there is nothing here to edit when a command changes.
find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(STATUS "Without lowdown, there are no man pages")
  return()
endif()

set(commands_page ${PROJECT_SOURCE_DIR}/docs/commands.md)

function(add_man_page name section part source)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${name}.${section})
  add_custom_command(OUTPUT ${page}
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/make-page.sh ${LOWDOWN} ${PROJECT_VERSION} ${part} ${source} ${page}
    DEPENDS ${source} make-page.sh page.awk VERBATIM)
  install(FILES ${page} DESTINATION share/man/man${section})
  set(pages ${pages} ${page} PARENT_SCOPE)
endfunction()

add_man_page(cudatrace 1 cudatrace ${commands_page})
add_man_page(cudatrace-rules 7 rules ${PROJECT_SOURCE_DIR}/docs/rules.md)

# Each command has a line of usage.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${commands_page})
file(READ ${commands_page} text)
string(REGEX MATCHALL "Usage: `cudatrace [a-z]+" usages "${text}")
foreach(usage ${usages})
  string(REGEX MATCH "[a-z]+$" command ${usage})
  add_man_page(cudatrace-${command} 1 ${command} ${commands_page})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
