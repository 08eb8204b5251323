# The build writes _version.py, with the version that CMakeLists.txt states.
__version__: str
