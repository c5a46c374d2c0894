// The NATS client for Node takes credentials as options, not inside the URL.
if (!process.env.ALLOT_NATS_URL) {
  console.error('Set ALLOT_NATS_URL to the natsUrl in the connection.json that "npm start" names.');
  process.exit(2);
}
const { host, username, password } = new URL(process.env.ALLOT_NATS_URL);

export const natsOptions = {
  servers: host,
  ...(password && { user: decodeURIComponent(username), pass: decodeURIComponent(password) }),
};
