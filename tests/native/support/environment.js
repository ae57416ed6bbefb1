// Emscripten gives a program that calls getenv an environment of its own. Tests need the real one.
/* global Module, ENV */
Module.preRun = () => typeof ENV === 'object' && Object.assign(ENV, process.env);
