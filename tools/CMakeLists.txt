add_subdirectory(ungrain)
