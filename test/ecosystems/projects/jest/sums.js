exports.add = function (a, b) { return 0; };
exports.one = function () { return 1; };
