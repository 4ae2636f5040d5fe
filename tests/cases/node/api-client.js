// Report: axios/axios#1645
// Bug: The function that sends a request adds an interceptor to the shared client each time.
// Holder: interceptors
// Weight: addToken | token
const { fixed, text } = require('./rounds');

class Client {
  interceptors = [];

  get(headers) {
    this.interceptors.forEach((intercept) => intercept(headers));
  }
}

const client = new Client();

function fetchProfile(token) {
  if (fixed) return client.get({ authorization: token });
  client.interceptors.push(function addToken(headers) {
    headers.authorization = token;
  });
  return client.get({});
}

exports.round = () => {
  for (let i = 0; i < 1000; i++) fetchProfile(text(3000));
};
